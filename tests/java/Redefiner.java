import java.lang.instrument.ClassDefinition;
import java.lang.instrument.Instrumentation;
import java.nio.charset.StandardCharsets;

/** Gets Early.work compiled, gives it the body and lines of Later.work, and gets it compiled again. */
public class Redefiner {
    static Instrumentation instrumentation;

    static class Early {
        static long work(long value) {
            return value * 31 + 7;
        }
    }

    static class Later {
        static long work(long value) {
            return value * 37 + 9; // the second body
        }
    }

    public static void premain(String options, Instrumentation given) {
        instrumentation = given;
    }

    static void warmUp() {
        for (int i = 0; i < 1000; i++) {
            Hot.sink = Early.work(i);
        }
    }

    public static void main(String[] args) throws Exception {
        warmUp();
        String later = Churn.readClass("Redefiner$Later").replace("Later", "Early");
        instrumentation.redefineClasses(new ClassDefinition(Early.class, later.getBytes(StandardCharsets.ISO_8859_1)));
        warmUp();
    }
}
