/** Does a fixed amount of work, nearly all of it on one line of a method that gets inlined. */
public class Hot {
    static volatile long sink;

    static long mix(long seed) {
        long x = seed ^ 5;
        x = (((((x * x + 1) * x + 3) * x + 5) * x + 7) * x + 9) * x + 11; // the hot line
        // C2 gives a whole expression tree the line of its root. Using x twice ends the tree above.
        return x ^ (x >>> 63);
    }

    static long batch(long seed) {
        long value = seed;
        for (int i = 0; i < 1000; i++) {
            value = mix(value);
        }
        return value;
    }

    static void run(int batches) {
        for (int i = 0; i < batches; i++) {
            sink = batch(i);
        }
    }

    public static void main(String[] args) {
        run(args.length > 0 ? Integer.parseInt(args[0]) : 20_000);
        System.out.println("done");
    }
}
