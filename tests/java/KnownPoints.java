import java.io.FileInputStream;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;

/**
 * Holds one thread after another at a known point, in a method whose name starts with "hold". For each it prints a line:
 * the point, the thread's name, from when and until when it was held, and what Thread.getStackTrace says, leaf first.
 * The arguments are the library of native methods, how many calls warm a point up, and the points to visit.
 * With -Ddelete=true, the library is deleted once it is loaded.
 */
public class KnownPoints {
    private static final long HELD_CPU_NS = 12_000_000;
    private static final long BRIEF = 3;
    private static final int JDK_8_NO_LINE = 1_000_000;
    private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();
    private static final byte[] BYTES = new byte[1 << 14];
    private static List<String> wanted;
    private static MethodHandle handle;
    private static Method method;
    private static FileInputStream zeros;
    private static Base base = new Base();

    // A held thread takes the branches that it took while warming up, so its code stays compiled.
    static volatile long mask = BRIEF;
    static volatile long spins;
    static volatile long sink;

    interface Action {
        void run() throws Throwable;
    }

    static class Base {
        int value() { return 1; }
    }

    static class Late extends Base {
        @Override int value() { return 2; }
    }

    static native void callBack();
    static native void rememberThread();
    static native void enterSignalHandler();
    static native void leaveSignalHandler();

    static void hold() {
        while ((++spins & mask) != 0) continue;
    }

    static void holdCompiled() {
        while ((++spins & mask) != 0) continue;
    }

    static void holdInClockCompiled() {
        while ((++spins & mask) != 0) sink = System.nanoTime();
    }

    static void holdInCopyCompiled() {
        while ((++spins & mask) != 0) System.arraycopy(BYTES, 0, BYTES, 8192, 4096 + (int) (spins & 1));
    }

    static void holdInKernelCompiled() throws Exception {
        while ((++spins & mask) != 0) sink = zeros.read(BYTES, 0, 4096);
    }

    static void holdWithSecretCompiled(long first, long second) {
        while ((++spins & mask) != 0) continue;
        sink = first + second;
    }

    static void inner() { hold(); }
    static void middleCompiled() { inner(); }
    static void outer() { middleCompiled(); }
    static void mixedInterpreted() { outer(); }
    static void mixedCompiled() { mixedInterpreted(); }
    static void throughHandle() throws Throwable { handle.invokeExact(); }
    static void throughReflection() throws Exception { method.invoke(null); }

    static void replacedOnStack() {
        for (int left = 300_000; left >= 0; left--) {
            mask = (left - 1) >> 31 | left & 1; // -1 at last, with no branch that would deoptimize
            holdCompiled();
        }
    }

    static void assumingCompiled() {
        holdCompiled();
        sink = base.value();
    }

    static void signalled() {
        rememberThread();
        holdCompiled();
    }

    static void recurseInterpreted(int depth) {
        if (depth == 0) hold(); else recurseInterpreted(depth - 1);
    }

    static Runnable unchecked(Action action) {
        return () -> {
            try {
                action.run();
            } catch (Throwable error) {
                error.printStackTrace();
                System.exit(1);
            }
        };
    }

    static void prepareInterpreted(Runnable body, int calls) {
        mask = BRIEF;
        for (int call = 0; call < calls; call++) body.run();
        spins = 0;
        mask = -1;
    }

    static void awaitArrival() throws InterruptedException {
        while (mask != -1) Thread.sleep(1);
        for (long seen = spins; spins < seen + 100; ) Thread.sleep(1);
    }

    static void observe(String point, Thread running, List<StackTraceElement> trace) throws InterruptedException {
        long from = System.nanoTime();
        @SuppressWarnings("deprecation")
        long id = running.getId();
        for (long end = THREADS.getThreadCpuTime(id) + HELD_CPU_NS; THREADS.getThreadCpuTime(id) < end; ) Thread.sleep(2);
        StringBuilder line = new StringBuilder(point).append(' ').append(running.getName());
        line.append(' ').append(from).append(' ').append(System.nanoTime());
        for (StackTraceElement frame : trace) {
            int number = frame.getLineNumber();
            line.append(' ').append(frame.getClassName()).append('.').append(frame.getMethodName());
            line.append(':').append(number < 0 || number >= JDK_8_NO_LINE ? 0 : number);
        }
        System.out.println(line);
    }

    static void visit(String point, int calls, Action action, Action before, Action after) throws Throwable {
        if (!wanted.contains(point)) return;
        Runnable body = unchecked(action);
        prepareInterpreted(body, calls);
        if (calls == 0) mask = BRIEF;
        Thread thread = new Thread(body, point.concat("-with-a-name-too-long-for-the-kernel"));
        thread.start();
        awaitArrival();
        List<StackTraceElement> trace = Arrays.asList(thread.getStackTrace());
        before.run();
        observe(point, thread, trace);
        after.run();
        mask = 0;
        thread.join();
    }

    static void nothing() {}

    static void visit(String point, int calls, Action action) throws Throwable {
        visit(point, calls, action, KnownPoints::nothing, KnownPoints::nothing);
    }

    @SuppressWarnings("restricted")
    public static void main(String[] args) throws Throwable {
        System.load(args[0]);
        if (Boolean.getBoolean("delete")) Files.delete(Paths.get(args[0]));
        int warmUpCalls = Integer.parseInt(args[1]);
        wanted = Arrays.asList(args).subList(2, args.length);
        handle = MethodHandles.lookup().findStatic(KnownPoints.class, "outer", MethodType.methodType(void.class));
        method = KnownPoints.class.getDeclaredMethod("outer");
        zeros = new FileInputStream("/dev/zero");
        long secret = Long.reverseBytes(0x5345435245542121L); // "SECRET!!" in memory

        visit("inlined", warmUpCalls, KnownPoints::outer);
        visit("mixed", warmUpCalls, KnownPoints::mixedCompiled);
        visit("osr", 0, KnownPoints::replacedOnStack);
        visit("deoptimized", warmUpCalls, KnownPoints::assumingCompiled,
                () -> Class.forName("KnownPoints$Late").getDeclaredConstructor().newInstance(), KnownPoints::nothing);
        visit("handle", warmUpCalls, KnownPoints::throughHandle);
        visit("reflection", warmUpCalls, KnownPoints::throughReflection);
        visit("jni", warmUpCalls, KnownPoints::callBack);
        visit("signal", warmUpCalls, KnownPoints::signalled, KnownPoints::enterSignalHandler, KnownPoints::leaveSignalHandler);
        visit("vdso", warmUpCalls, KnownPoints::holdInClockCompiled);
        visit("intrinsic", warmUpCalls, KnownPoints::holdInCopyCompiled);
        visit("kernel", warmUpCalls, KnownPoints::holdInKernelCompiled);
        visit("secret", 1, () -> holdWithSecretCompiled(secret, secret));
        visit("deep", 1, () -> recurseInterpreted(1000));
    }
}
