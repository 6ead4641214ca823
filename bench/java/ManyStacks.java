import java.lang.management.ManagementFactory;
import java.util.Random;

/**
 * Usage: ManyStacks CPU_MILLISECONDS
 *
 * <p>Takes a random way through four methods, 60 calls deep, so that almost no two samples have the same stack.
 */
public class ManyStacks {
    static final int DEPTH = 60;
    static volatile long sink;

    static long north(long way, int depth) { return turn(way, depth) + 1; }
    static long east(long way, int depth) { return turn(way, depth) + 2; }
    static long south(long way, int depth) { return turn(way, depth) + 3; }
    static long west(long way, int depth) { return turn(way, depth) + 4; }

    static long turn(long way, int depth) {
        if (depth == 0) {
            for (int i = 0; i < 500; i++) {
                sink = way;
            }
            return way;
        }
        switch ((int) way & 3) {
            case 0: return north(way >>> 2, depth - 2);
            case 1: return east(way >>> 2, depth - 2);
            case 2: return south(way >>> 2, depth - 2);
            default: return west(way >>> 2, depth - 2);
        }
    }

    public static void main(String[] args) {
        Random random = new Random(1);
        while (ManagementFactory.getThreadMXBean().getCurrentThreadCpuTime() < Long.parseLong(args[0]) * 1_000_000) {
            for (int i = 0; i < 10_000; i++) {
                sink = turn(random.nextLong(), DEPTH);
            }
        }
    }
}
