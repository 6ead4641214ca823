import java.util.concurrent.atomic.AtomicLong;

/**
 * Usage: DeepSpin MILLISECONDS THREADS
 *
 * <p>Threads named "measured" read the clock in a loop, 100 frames deep. Prints the nanoseconds for which they were
 * held up. Run it with -XX:CompileCommand=dontinline,DeepSpin::*, so that each frame is a real one.
 */
public class DeepSpin {
    static final int DEPTH = 100;
    /** Reading the clock takes some tens of nanoseconds, and an interrupt takes more than this. */
    static final long SHORTEST_GAP_NS = 500;

    static long spin(long duration) {
        long gaps = 0;
        long last = System.nanoTime();
        for (long end = last + duration; last < end; ) {
            long now = System.nanoTime();
            long gap = now - last;
            // No branch, since the compiler would leave out a side that the warm-up never took.
            gaps += gap & ((SHORTEST_GAP_NS - gap) >> 63);
            last = now;
        }
        return gaps;
    }

    static long descend(int depth, long duration) {
        return depth == 1 ? spin(duration) : descend(depth - 1, duration);
    }

    public static void main(String[] args) throws InterruptedException {
        for (int round = 0; round < 20_000; round++) {
            descend(DEPTH, 20_000);
        }
        long duration = Long.parseLong(args[0]) * 1_000_000;
        AtomicLong gaps = new AtomicLong();
        Thread[] threads = new Thread[Integer.parseInt(args[1])];
        for (int i = 0; i < threads.length; i++) {
            threads[i] = new Thread(() -> gaps.addAndGet(descend(DEPTH, duration)), "measured");
            threads[i].start();
        }
        for (Thread thread : threads) {
            thread.join();
        }
        System.out.println(gaps);
    }
}
