/** For each byte on standard input, prints the nanoseconds that a virtual thread takes to yield, at its best. */
public class Yields {
    static final int YIELDS = 100_000;

    static void measure() {
        long best = Long.MAX_VALUE;
        for (int round = 0; round < 30; round++) {
            long start = System.nanoTime();
            for (int i = 0; i < YIELDS; i++) {
                Thread.yield();
            }
            best = Math.min(best, System.nanoTime() - start);
        }
        System.out.println(best / YIELDS);
    }

    public static void main(String[] args) throws Exception {
        while (System.in.read() >= 0) {
            Thread.startVirtualThread(Yields::measure).join();
        }
    }
}
