import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.function.LongUnaryOperator;

/**
 * Has the given number of methods compiled under -Xbatch, then watches the clock. For each byte on standard input, it
 * prints the longest time in nanoseconds for which it could not, since the last byte.
 */
public class ManyMethods extends ClassLoader {
    static final List<LongUnaryOperator> kept = new ArrayList<>();
    static volatile long longestGap;

    LongUnaryOperator make(String name, String template) throws ReflectiveOperationException {
        byte[] bytes = template.replace("Gen00000", name).getBytes(StandardCharsets.ISO_8859_1);
        return (LongUnaryOperator) defineClass(name, bytes, 0, bytes.length).getConstructor().newInstance();
    }

    static void watchClock() {
        for (long last = System.nanoTime(); ; ) {
            long now = System.nanoTime();
            if (now - last > longestGap) {
                longestGap = now - last;
            }
            last = now;
        }
    }

    public static void main(String[] args) throws IOException, ReflectiveOperationException {
        String template = Churn.readClass("Gen00000");
        ManyMethods loader = new ManyMethods();
        for (int number = 1; number <= Integer.parseInt(args[0]); number++) {
            LongUnaryOperator generated = loader.make("Gen" + Integer.toString(100_000 + number).substring(1), template);
            for (int call = 0; call < 300; call++) {
                generated.applyAsLong(1);
            }
            kept.add(generated);
        }
        Thread watcher = new Thread(ManyMethods::watchClock);
        watcher.setDaemon(true);
        watcher.start();
        while (System.in.read() >= 0) {
            long gap = longestGap;
            longestGap = 0;
            System.out.println(gap);
        }
    }
}
