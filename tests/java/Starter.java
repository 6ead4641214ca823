/** Starts many threads and processes. */
public class Starter {
    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 600; i++) {
            Thread thread = new Thread();
            thread.start();
            thread.join();
            if (i % 20 == 0) new ProcessBuilder("true").start().waitFor();
        }
    }
}
