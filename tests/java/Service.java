import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.reflect.Proxy;
import java.util.concurrent.locks.LockSupport;

/**
 * Stands for a service: it is busy from when it makes the file "ready" until the file "stop" appears. Other files, which
 * main() lists, give it more to do.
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

    static void serveAtDepth(int depth) {
        if (depth > 0) {
            serveAtDepth(depth - 1);
        }
        serve();
    }

    static void readRandomBytes() {
        try (FileInputStream random = new FileInputStream("/dev/urandom")) {
            byte[] buffer = new byte[8192];
            while (true) {
                sink += random.read(buffer);
            }
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    static void crowd() {
        for (int i = 0; i < 5000; i++) {
            start(LockSupport::park, "idle-" + i);
        }
        announce("crowded");
        while (true) {
            start(() -> Hot.run(1000), "short-lived");
            LockSupport.parkNanos(10_000_000);
        }
    }

    // By reflection, since the compiler warns of this class.
    static void handleUrgentSignal() throws ReflectiveOperationException {
        Class<?> signal = Class.forName("sun.misc.Signal");
        Class<?> handler = Class.forName("sun.misc.SignalHandler");
        Object ours = Proxy.newProxyInstance(Service.class.getClassLoader(), new Class<?>[] {handler}, (self, method, arguments) -> {
            announce("handled");
            return null;
        });
        signal.getMethod("handle", signal, handler).invoke(null, signal.getConstructor(String.class).newInstance("URG"), ours);
        announce("handles");
    }

    private static void start(Runnable work, String name) {
        Thread thread = new Thread(work, name);
        thread.setDaemon(true);
        thread.start();
    }

    private static void announce(String name) {
        try {
            new File(name).createNewFile();
        } catch (IOException failure) {
            throw new UncheckedIOException(failure);
        }
    }

    private static boolean isAskedTo(String name) {
        return new File(name).delete();
    }

    public static void main(String[] args) throws Exception {
        for (int i = 0; i < 300; i++) {
            sink = inner(sink);
        }
        start(Service::serve, "request-worker-with-a-long-name");
        announce("ready");
        for (int waits = 0; waits < 6000 && !new File("stop").exists(); waits++) {
            if (isAskedTo("later")) {
                start(Service::serveLater, "started-after-the-attach");
            } else if (isAskedTo("read")) {
                start(Service::readRandomBytes, "reader");
            } else if (isAskedTo("deep")) {
                start(() -> serveAtDepth(2000), "deep");
            } else if (isAskedTo("crowd")) {
                start(Service::crowd, "starter");
            } else if (isAskedTo("exhaust")) {
                start(() -> sink = new long[1 << 28].length, "glutton");
            } else if (isAskedTo("handle")) {
                handleUrgentSignal();
            }
            Thread.sleep(10);
        }
        System.out.println("done");
    }
}
