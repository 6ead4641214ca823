import java.io.File;
import java.io.IOException;

/** With -Dcues=true, a program makes the file "ready" and waits for "go"; after its work, "done" and "stop". */
final class Cues {
    private static void trade(String made, String awaited) throws IOException, InterruptedException {
        if (!Boolean.getBoolean("cues")) {
            return;
        }
        new File(made).createNewFile();
        for (int waits = 0; waits < 12_000 && !new File(awaited).exists(); waits++) {
            Thread.sleep(10);
        }
    }

    static void awaitStart() throws IOException, InterruptedException {
        trade("ready", "go");
    }

    static void awaitEnd() throws IOException, InterruptedException {
        trade("done", "stop");
    }
}
