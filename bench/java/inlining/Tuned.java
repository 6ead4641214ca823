import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/** The cases that the repair was developed on. */
class Tuned {
    /** An unrolled loop of pure arithmetic, between calls to the library. */
    static class Arithmetic extends Case {
        static final int TURNS = Integer.getInteger("turns", 200);
        final Map<Integer, Long> totals = new HashMap<>();

        static long subject(long state) {
            for (int turn = 0; turn < TURNS; turn++) state = (state ^ (state >>> 31)) * 0x2545F4914F6CDD1DL;
            return state;
        }

        void step(int round) {
            String digits = Integer.toString(round * 7919);
            totals.merge(round & 1023, subject(Long.parseLong(digits) | 1), Long::sum);
            sink += new StringBuilder(digits).reverse().toString().hashCode();
        }
    }

    static class Nested extends Case {
        final int[][] grid = new int[24][];
        final TreeMap<Integer, Long> results = new TreeMap<>();

        Nested() {
            Arrays.setAll(grid, row -> randomInts(40 + row, 1000));
        }

        static long subject(int[][] rows, long seed) {
            for (int[] row : rows) {
                for (int cell : row) seed = seed * 31 + cell;
                seed ^= seed >>> 7;
            }
            return seed;
        }

        void step(int round) {
            results.put(round & 511, subject(grid, Long.toHexString(round * 977L).hashCode()));
            sink += results.floorKey(round & 255);
        }
    }

    static class Vectorized extends Case {
        final int[] from = randomInts(2000, 100);
        final int[] into = new int[2000];
        final ArrayDeque<String> recent = new ArrayDeque<>();

        static void subject(int[] into, int[] from, int scale) {
            for (int i = 0; i < into.length; i++) into[i] += from[i] * scale;
        }

        void step(int round) {
            recent.add(Integer.toOctalString(round * 613));
            subject(into, from, recent.peekLast().length());
            if (recent.size() > 8) sink += Integer.parseInt(recent.poll(), 8);
        }
    }

    /** The loop is the caller's, and the helper must keep its share. */
    static class Helper extends Case {
        final int[] values = randomInts(100, 1 << 20);

        static long subject(long value) {
            value = (value ^ (value >>> 30)) * 0xBF58476D1CE4E5B9L;
            value = value % (value >>> 40 | 3) + value;
            value = (value ^ (value >>> 27)) * 0x94D049BB133111EBL;
            return value ^ (value >>> 31);
        }

        long fold(long state) {
            for (int value : values) state = subject(state + value);
            return state;
        }

        void step(int round) {
            sink += Long.toString(fold(round)).hashCode();
        }
    }

    static class TwoLoops extends Case {
        final int[] values = randomInts(300, 1 << 20);
        final Map<Long, Integer> counts = new HashMap<>();

        static long other(int[] values, long hash) {
            for (int value : values) hash = (hash ^ value) * 0x100000001B3L;
            return hash;
        }

        static long subject(long state, int turns) {
            for (int turn = 0; turn < turns; turn++) state = Long.rotateLeft(state, 5) * 0x5851F42D4C957F2DL + turn;
            return state;
        }

        void step(int round) {
            counts.merge(subject(other(values, round), values.length / 2) & 255, 1, Integer::sum);
        }
    }

    static class Stream extends Case {
        final int[] values = randomInts(16, 1 << 20);

        static int subject(int value) {
            for (int turn = 0; turn < 50; turn++) value = (value ^ (value >>> 15)) * 0x2C1B3C6D;
            return value;
        }

        void step(int round) {
            sink += Arrays.stream(values).map(value -> subject(value + round)).filter(value -> value > 0).sum();
        }
    }

    static class LongCounter extends Case {
        final StringBuilder text = new StringBuilder();

        static long subject(long from, long to) {
            long sum = 0;
            for (long n = from; n < to; n++) sum += (n * n) ^ (sum >> 3);
            return sum;
        }

        void step(int round) {
            text.setLength(0);
            text.append(round).append(':').append(subject(round, round + 300L + (round & 7)));
            sink += text.toString().hashCode();
        }
    }

    /** A loop of branches that are hard to predict, with blocks out of line. */
    static class Branchy extends Case {
        final int[] sorted = Arrays.stream(randomInts(4096, 1 << 20)).sorted().toArray();
        final Map<Integer, Integer> hits = new HashMap<>();

        static int subject(int[] sorted, int key) {
            int low = 0;
            int high = sorted.length - 1;
            while (low <= high) {
                int middle = (low + high) >>> 1;
                if (sorted[middle] < key) low = middle + 1;
                else if (sorted[middle] > key) high = middle - 1;
                else return middle;
            }
            return low;
        }

        void step(int round) {
            sink = sink * 6364136223846793005L + 1442695040888963407L;
            hits.merge(subject(sorted, (int) (sink >>> 44)) & 511, 1, Integer::sum);
        }
    }

    /** As Helper, in a method where C2 inlines boxing late. */
    static class BoxedHelper extends Helper {
        final Map<Integer, Long> results = new HashMap<>();

        void step(int round) {
            results.put(round & 255, fold(round));
        }
    }

    /** No loop in the subject, whose time is one load that misses the cache. */
    static class Lookup extends Case {
        final int[] links = randomInts(1 << 22, 1 << 22);

        static int subject(int[] links, int at) {
            return links[at];
        }

        void step(int round) {
            int at = (int) sink;
            for (int hop = 0; hop < 8; hop++) at = (subject(links, at) * 31 + round) & (links.length - 1);
            sink = at;
        }
    }

    /** step() is entered so seldom that it only ever runs as an on-stack replacement. */
    static class OnStack extends Case {
        final Map<Integer, String> names = new HashMap<>();

        static int subject(int state, int turns) {
            for (int turn = 0; turn < turns; turn++) state = (state ^ (state >>> 13)) * 0x5BD1E995;
            return state;
        }

        int stepsPerBatch() {
            return 1;
        }

        void step(int round) {
            for (int i = 0; i < 1_000_000; i++) {
                names.put(i & 255, Integer.toString(subject(i, 100 + (i & 3))));
            }
        }
    }
}
