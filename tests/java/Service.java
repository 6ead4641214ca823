import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;

/**
 * Stands for a service: it is busy from when it makes the file "ready" until the file "stop" appears. The file "later"
 * starts a second busy thread, and "read" one that spends its time in the kernel.
 */
public class Service {
    static volatile long sink;

    static long inner(long value) {
        return Spin.work(value) + 1;
    }

    static void serve() {
        while (true) {
            sink = inner(sink);
        }
    }

    static void serveLater() {
        while (true) {
            sink = Hot.batch(sink);
        }
    }

    static void readZeros() {
        try (FileInputStream zeros = new FileInputStream("/dev/urandom")) {
            byte[] buffer = new byte[8192];
            while (true) {
                sink += zeros.read(buffer);
            }
        } catch (IOException failure) {
            failure.printStackTrace();
        }
    }

    private static void start(Runnable work, String name) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 300; i++) {
            sink = inner(sink);
        }
        start(Service::serve, "request-worker-with-a-long-name");
        new File("ready").createNewFile();
        for (int waits = 0; waits < 12_000 && !new File("stop").exists(); waits++) {
            if (new File("later").delete()) {
                start(Service::serveLater, "started-after-the-attach");
            }
            if (new File("read").delete()) {
                start(Service::readZeros, "reader");
            }
            Thread.sleep(10);
        }
        System.out.println("done");
    }
}
