import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedList;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.stream.Collectors;

/** Cases written after the repair. One that the repair is tuned on moves to Tuned, and a new one takes its place. */
class HeldOut {
    static class Checksum extends Case {
        final int[] table = randomInts(256, Integer.MAX_VALUE);
        final byte[] packet = new byte[160];
        final Set<Integer> seen = new HashSet<>();

        static int subject(int[] table, byte[] bytes) {
            int sum = -1;
            for (byte each : bytes) sum = table[(sum ^ each) & 255] ^ (sum >>> 8);
            return sum;
        }

        void step(int round) {
            ByteBuffer.wrap(packet).putInt(round).putLong(sink);
            if (!seen.add(subject(table, packet) & 4095)) seen.remove(round & 4095);
            sink += Integer.toHexString(round).length();
        }
    }

    static class Matrix extends Case {
        final double[][] left = new double[8][8];
        final double[][] product = new double[8][8];
        final List<Double> corners = new ArrayList<>();

        static void subject(double[][] a, double[][] b, double[][] into) {
            for (int i = 0; i < a.length; i++) {
                for (int j = 0; j < b.length; j++) {
                    double sum = 0;
                    for (int k = 0; k < b.length; k++) sum += a[i][k] * b[k][j];
                    into[i][j] = sum;
                }
            }
        }

        void step(int round) {
            left[round & 7][round >> 3 & 7] = round;
            subject(left, left, product);
            if (corners.size() > 100) corners.clear();
            corners.add(product[7][7]);
            sink += Long.toString((long) product[0][0]).hashCode();
        }
    }

    static class DotProduct extends Case {
        final int[] weights = randomInts(1500, 50);
        final int[] inputs = randomInts(1501, 50);
        final PriorityQueue<Integer> best = new PriorityQueue<>();

        static int subject(int[] weights, int[] inputs) {
            int sum = 0;
            for (int i = 0; i < weights.length; i++) sum += weights[i] * inputs[i];
            return sum;
        }

        void step(int round) {
            inputs[round % 1500] = round & 63;
            best.add(subject(weights, inputs) * 0x9E3779B1);
            if (best.size() > 64) best.poll();
        }
    }

    static class Words extends Case {
        final String text = String.join(" ", java.util.Collections.nCopies(12, "the quick, brown fox"));
        final Map<String, Integer> lengths = new HashMap<>();

        static int subject(String text, int from) {
            int words = 0;
            boolean inside = false;
            for (int i = from; i < text.length(); i++) {
                boolean isLetter = text.charAt(i) >= 'a';
                if (isLetter && !inside) words++;
                inside = isLetter;
            }
            return words;
        }

        void step(int round) {
            lengths.put("line " + (round & 127), subject(text, round & 15));
        }
    }

    static class Euclid extends Case {
        final BitSet divisors = new BitSet();

        static long subject(long a, long b) {
            while (b != 0) {
                long rest = a % b;
                a = b;
                b = rest;
            }
            return a;
        }

        void step(int round) {
            sink = sink * 0x5DEECE66DL + 11;
            divisors.flip((int) subject(sink >>> 20, round * 104729L + 1) & 1023);
            sink += Long.toBinaryString(sink >>> 40).lastIndexOf('0');
        }
    }

    static class Chain extends Case {
        final LinkedList<int[]> nodes = new LinkedList<>();
        final Map<Long, Long> sums = new HashMap<>();

        Chain() {
            for (int i = 1; i <= 120; i++) nodes.add(randomInts(1 + i % 3, 1000));
        }

        static long subject(List<int[]> nodes) {
            long sum = 0;
            for (int[] node : nodes) sum += node[0];
            return sum;
        }

        void step(int round) {
            nodes.addLast(nodes.removeFirst());
            sums.merge(round & 511L, subject(nodes), Math::max);
        }
    }

    /** The caller's loop takes turns between its own work and a helper with no loop. */
    static class HalfHelper extends Case {
        final int[] values = randomInts(60, 1000);

        static double subject(double value) {
            return Math.sqrt(value * value + 1) / (value + 2);
        }

        void step(int round) {
            double state = round;
            for (int value : values) state = (subject(state) + value) / (state + 3) + 1 / (state + 1);
            sink += (long) state;
        }
    }

    /** The subject's loop calls a small helper, and the subject must keep the time of both. */
    static class AroundHelper extends Case {
        final int[] pixels = randomInts(250, 1 << 24);
        final Map<Integer, Short> levels = new HashMap<>();

        static int brightness(int pixel) {
            return (77 * (pixel >> 16) + 150 * (pixel >> 8 & 255) + 29 * (pixel & 255)) >> 8;
        }

        static int subject(int[] pixels, int level) {
            for (int pixel : pixels) level = (level * 7 + brightness(pixel)) >> 3;
            return level;
        }

        void step(int round) {
            levels.put(round & 1023, (short) subject(pixels, Integer.toString(round).hashCode() & 255));
        }
    }

    /** The subject is the lesser of three loops, and lies between the others. */
    static class ThreeLoops extends Case {
        final int[] values = randomInts(200, 1 << 16);
        final List<Long> results = new ArrayList<>();

        static long subject(int[] values, long state) {
            for (int i = values.length - 1; i >= 0; i -= 2) state = (state << 5) - state ^ values[i];
            return state;
        }

        static long smooth(int[] values, long state) {
            for (int value : values) state += (value - state) >> 2;
            return state;
        }

        void step(int round) {
            long state = subject(values, smooth(values, round));
            for (int turn = 0; turn < 80; turn++) state = state * 0x27BB2EE687B0B0FDL + (state >>> 33);
            if (results.size() > 50) results.clear();
            results.add(state);
        }
    }

    static class BoxedStream extends Case {
        final List<Integer> seeds = Arrays.stream(randomInts(10, 5000)).boxed().collect(Collectors.toList());

        static int subject(int seed) {
            long value = seed + 1;
            int steps = 0;
            for (; value != 1; steps++) value = (value & 1) == 0 ? value >> 1 : 3 * value + 1;
            return steps;
        }

        void step(int round) {
            sink += seeds.stream().map(seed -> subject(seed + (round & 3))).reduce(0, Integer::max);
        }
    }

    static class OnStackSort extends Case {
        final int[] source = randomInts(1024, 10_000);
        final Map<Integer, Integer> medians = new HashMap<>();

        static void subject(int[] values) {
            for (int i = 1; i < values.length; i++) {
                int value = values[i];
                int at = i;
                for (; at > 0 && values[at - 1] > value; at--) values[at] = values[at - 1];
                values[at] = value;
            }
        }

        int stepsPerBatch() {
            return 1;
        }

        void step(int round) {
            for (int i = 0; i < 1_000_000; i++) {
                int[] window = Arrays.copyOfRange(source, i % 1000, i % 1000 + 16);
                subject(window);
                medians.put(i & 255, window[8]);
            }
        }
    }
}
