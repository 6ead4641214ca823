import java.io.File;
import java.io.IOException;

/**
 * A JVM that a test steers with files. It makes "ready" once Hot is compiled, and keeps that busy until "go" appears.
 * Then it gets another method compiled and ends.
 */
public class Stages {
    static long late(long value) {
        return value * 31 + 7;
    }

    public static void main(String[] args) throws IOException {
        File ready = new File("ready");
        File go = new File("go");
        Hot.run(10_000);
        ready.createNewFile();
        // A failed test removes its folder, which ends this too.
        while (ready.exists() && !go.exists()) {
            Hot.run(500);
        }
        for (int i = 0; i < 100_000; i++) {
            Hot.sink = late(i);
        }
        System.out.println("done");
    }
}
