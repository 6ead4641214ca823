/** Keeps one method busy for the given number of milliseconds. */
public class Spin {
    static volatile long sink;

    static long work(long value) {
        for (int i = 0; i < 20_000; i++) {
            value = value * 6364136223846793005L + (value >>> 33);
        }
        return value;
    }

    public static void main(String[] args) {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000;
        while (System.nanoTime() < end) {
            sink = work(sink + 1);
        }
        System.out.println("done");
    }
}
