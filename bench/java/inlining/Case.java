import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;

/**
 * A program whose step() spends part of its time in a method called subject, which C2 inlines.
 * Usage: java Case CLASS. Warms up, runs on a thread called "measured", and prints that thread's time for a step.
 */
public abstract class Case {
    private static final long WARM_UP_NS = 400_000_000;
    private static final long MEASURED_NS = 800_000_000;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

    long sink;

    abstract void step(int round);

    int stepsPerBatch() {
        return 2000;
    }

    private void batch(int steps) {
        for (int round = 0; round < steps; round++) step(round);
    }

    /** By CPU time, so that a busy machine gives as many samples. */
    private double nanosPerStep(long duration) {
        long start = THREADS.getCurrentThreadCpuTime();
        long steps = 0;
        long spent;
        do {
            batch(stepsPerBatch());
            steps += stepsPerBatch();
            spent = THREADS.getCurrentThreadCpuTime() - start;
        } while (spent < duration);
        return (double) spent / steps;
    }

    static int[] randomInts(int count, int bound) {
        return new java.util.Random(count).ints(count, 0, bound).toArray();
    }

    public static void main(String[] args) throws ReflectiveOperationException {
        Case chosen = (Case) Class.forName(args[0]).getDeclaredConstructor().newInstance();
        chosen.nanosPerStep(WARM_UP_NS);
        new Thread(() -> System.out.println(chosen.nanosPerStep(MEASURED_NS) + " ns a step"), "measured").start();
    }
}
