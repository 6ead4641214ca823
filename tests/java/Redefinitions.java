import java.lang.instrument.ClassDefinition;
import java.nio.charset.StandardCharsets;

/**
 * Redefines one class the given number of times, with another source file each time. While the last version runs, the
 * thread is called "last". Redefiner must be its agent.
 */
public class Redefinitions {
    public static void main(String[] args) throws Exception {
        String template = Churn.readClass("Gen00000");
        for (int number = 1; number <= Integer.parseInt(args[0]); number++) {
            String name = "Ver" + Integer.toString(100_000 + number).substring(1);
            byte[] bytes = template.replace("Gen00000.java", name + ".java").getBytes(StandardCharsets.ISO_8859_1);
            Redefiner.instrumentation.redefineClasses(new ClassDefinition(Gen00000.class, bytes));
            new Gen00000().applyAsLong(200_000);
            System.gc();
        }
        Thread.currentThread().setName("last");
        new Gen00000().applyAsLong(3_000_000);
    }
}
