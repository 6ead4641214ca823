/** Starts many threads and processes. */
public class Starter {
    public static void main(String[] args) throws Exception {
        // A fork closes each of these, and so lives for longer than a sampling period.
        java.util.List<Object> files = new java.util.ArrayList<>();
        for (int i = 0; i < 900; i++) files.add(new java.io.FileInputStream("/dev/null"));
        for (int i = 0; i < 600; i++) {
            Thread thread = new Thread();
            thread.start();
            thread.join();
            if (i % 20 == 0) new ProcessBuilder("true").start().waitFor();
        }
        files.clear();
    }
}
