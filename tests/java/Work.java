/** Usage: Work WEIGHT COUNT [MILLISECONDS]. Does COUNT jobs, or as many as fit the time. WEIGHT scales heavy(). */
public class Work {
    static volatile long sink;

    static long light(long value) {
        for (int i = 0; i < 40_000; i++) {
            value = value * 31 + (value >>> 7);
        }
        return value;
    }

    static long heavy(long value, int weight) {
        for (int i = 0; i < 10_000 * weight; i++) {
            value = value * 37 + (value >>> 9);
        }
        return value;
    }

    public static void main(String[] args) {
        int weight = Integer.parseInt(args[0]);
        int count = Integer.parseInt(args[1]);
        long end = System.nanoTime() + (args.length > 2 ? Long.parseLong(args[2]) : 1_000_000) * 1_000_000;
        int done = 0;
        for (; done < count && System.nanoTime() < end; done++) {
            sink = heavy(light(sink + 1), weight);
        }
        System.out.println(done + " jobs");
    }
}
