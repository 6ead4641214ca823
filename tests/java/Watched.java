import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;

/** Does what each line of its input asks and then answers, so that it can be read from outside in a known state. */
public class Watched {
    private static final String[] PREFIXES = {"a-name-longer-than-the-kernel-keeps-", "gr\u00FC\u00DFe-", "\u7EBF\uD835\uDC9C-"};
    private static final List<Thread> THREADS = new ArrayList<>();
    static volatile Object sink;

    private static void compile() {
        Hot.run(300);
        for (int round = 0; round < 400; round++) {
            sink = IntStream.range(0, 20).mapToObj(Integer::toHexString).sorted().map(text -> text + "x").toArray();
        }
        for (int call = 0; call < 2000; call++) {
            lastCompiled();
        }
    }

    private static void lastCompiled() {
        sink = null;
    }

    /** Each is named by a prefix and then by its tid. */
    private static void startThreads(int count) throws InterruptedException {
        CountDownLatch named = new CountDownLatch(count);
        for (int index = 0; index < count; index++) {
            String prefix = PREFIXES[index % PREFIXES.length];
            Thread thread = new Thread("first") {
                @Override
                public void run() {
                    try {
                        String task = Files.readSymbolicLink(Paths.get("/proc/thread-self")).toFile().getName();
                        setName(prefix + task);
                    } catch (IOException e) {
                        throw new IllegalStateException(e);
                    }
                    named.countDown();
                    while (true) {
                        LockSupport.park();
                    }
                }
            };
            thread.setDaemon(true);
            thread.start();
            THREADS.add(thread);
        }
        named.await();
    }

    private static void makeGarbage(int megabytes) {
        for (int kilobytes = 0; kilobytes < megabytes * 1024; kilobytes++) {
            sink = new byte[1024];
        }
    }

    /** Gives every thread a fresh copy of its name among garbage, so that each collection moves the names. */
    private static void moveNames(int rounds) {
        for (int round = 0; round < rounds; round++) {
            for (Thread thread : THREADS) {
                sink = new String(("decoy-" + round).toCharArray());
                thread.setName(new String(thread.getName().toCharArray()));
            }
            makeGarbage(4);
            System.gc();
        }
    }

    private static void dropClass() throws Exception {
        URL classes = Watched.class.getProtectionDomain().getCodeSource().getLocation();
        try (URLClassLoader loader = new URLClassLoader(new URL[] {classes}, null)) {
            loader.loadClass("Gen00000");
        }
    }

    public static void main(String[] args) throws Exception {
        BufferedReader in = new BufferedReader(new InputStreamReader(System.in));
        System.out.println("ready");
        for (String line; (line = in.readLine()) != null; System.out.println("done")) {
            String[] words = line.split(" ");
            int count = words.length > 1 ? Integer.parseInt(words[1]) : 0;
            switch (words[0]) {
                case "compile": compile(); break;
                case "threads": startThreads(count); break;
                case "garbage": makeGarbage(count); break;
                case "move": moveNames(count); break;
                case "unload": dropClass(); System.gc(); break;
                default: throw new IllegalArgumentException(line);
            }
        }
    }
}
