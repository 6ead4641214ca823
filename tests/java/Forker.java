/** Runs Hot in a second JVM, as a build tool runs its tests. */
public class Forker {
    public static void main(String[] args) throws Exception {
        String java = System.getProperty("java.home") + "/bin/java";
        System.exit(new ProcessBuilder(java, "-cp", System.getProperty("java.class.path"), "Hot")
                .inheritIO()
                .start()
                .waitFor());
    }
}
