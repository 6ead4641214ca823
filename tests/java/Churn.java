import java.io.DataInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.function.LongUnaryOperator;

/**
 * Loads, compiles, runs and drops the given number of classes that differ only in their names. While one of them runs,
 * the thread has its name, so every sample says what it must be called. A second argument gives the kilobytes of
 * garbage to make after each class, for more pauses.
 */
public class Churn {
    private static final String TEMPLATE = "Gen00000";
    private static final int CLASSES_PER_COLLECTION = 50;
    static volatile Object sink;

    private static class Loader extends ClassLoader {
        Class<?> define(String name, String template) {
            byte[] bytes = template.replace(TEMPLATE, name).getBytes(StandardCharsets.ISO_8859_1);
            return defineClass(name, bytes, 0, bytes.length);
        }
    }

    /** The class file, with one character for each byte. */
    static String readClass(String name) throws IOException {
        try (InputStream in = Churn.class.getResourceAsStream(name + ".class")) {
            byte[] bytes = new byte[in.available()];
            new DataInputStream(in).readFully(bytes);
            return new String(bytes, StandardCharsets.ISO_8859_1);
        }
    }

    // Under -Xbatch the short calls get the method compiled, and the long one starts before its load event is sent.
    private static void run(String name, LongUnaryOperator generated) {
        Thread.currentThread().setName(name);
        for (int call = 0; call < 300; call++) {
            generated.applyAsLong(1);
        }
        generated.applyAsLong(200_000);
        Thread.currentThread().setName("loading");
    }

    public static void main(String[] args) throws Exception {
        String template = readClass(TEMPLATE);
        int garbage = args.length > 1 ? Integer.parseInt(args[1]) : 0;
        for (int number = 1; number <= Integer.parseInt(args[0]); number++) {
            String name = "Gen" + Integer.toString(100_000 + number).substring(1);
            run(name, (LongUnaryOperator) new Loader().define(name, template).getConstructor().newInstance());
            for (int kilobytes = 0; kilobytes < garbage; kilobytes++) {
                sink = new byte[1024];
            }
            if (number % CLASSES_PER_COLLECTION == 0) {
                System.gc();
            }
        }
    }
}
