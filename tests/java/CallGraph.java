import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.invoke.MutableCallSite;

/**
 * Spends the given milliseconds between methods rather than in them. Its call graph is in its names: a method whose name
 * starts with "run" is called only by the one named without the last word, and by itself if that word is "Recursive".
 * Under compile-commands.txt, a last word "Compiled" forbids inlining and "Interpreted" forbids compiling.
 */
public class CallGraph {
    private static final int CALLS = 2000;
    private static final RuntimeException THROWN = new IllegalStateException();
    private static final MutableCallSite ASSUMED = new MutableCallSite(MethodHandles.constant(int.class, 0));
    private static final MethodHandle ASSUMPTION = ASSUMED.dynamicInvoker();
    private static final Shape[] SHAPES = {new Shape(), new Square(), new Circle()};
    private static final Object[] OLD = new Object[1 << 16];
    private static final Object LOCK = new Object();
    private static MethodHandle handle;
    static volatile long sink;

    interface Sized {
        int runInterfaceCompiled(int value);
    }

    static class Shape implements Sized {
        int runVirtualCompiled(int value) { return value + 1; }
        @Override public int runInterfaceCompiled(int value) { return value + 2; }
    }

    static class Square extends Shape {
        @Override int runVirtualCompiled(int value) { return value + 3; }
        @Override public int runInterfaceCompiled(int value) { return value + 4; }
    }

    static class Circle extends Shape {
        @Override int runVirtualCompiled(int value) { return value + 5; }
        @Override public int runInterfaceCompiled(int value) { return value + 6; }
    }

    static void runVirtual() {
        for (int i = 0; i < 8 * CALLS; i++) sink = SHAPES[i % 3].runVirtualCompiled(i);
    }

    static void runInterface(Sized[] all) {
        for (int i = 0; i < 8 * CALLS; i++) sink = all[i % 3].runInterfaceCompiled(i);
    }

    // Prologues and epilogues.
    static int runTinyCompiledInlinedCompiled(int value) { return value + 1; }
    static int runTinyCompiledInlined(int value) { return runTinyCompiledInlinedCompiled(value) + 1; }
    static int runTinyCompiled(int value) { return runTinyCompiledInlined(value) + 1; }

    static void runTiny() {
        int sum = 0;
        for (int i = 0; i < 16 * CALLS; i++) sum += runTinyCompiled(i);
        sink = sum;
    }

    // Adapters in both directions, with arguments on the stack.
    static long runMixedCompiledInterpretedInterpreted(long a) { long b = a + 1, c = b + 1, d = c + 1; return d; }

    static long runMixedCompiledInterpretedCompiled(long a, long b, long c, long d, long e, long f, long g, double h) {
        return a + g + (long) h;
    }

    static long runMixedCompiledInterpreted(long a, int b, int c, int d, int e, int f, int g, int h, double i) {
        return runMixedCompiledInterpretedCompiled(a, b, c, d, e, f, g, i) + runMixedCompiledInterpretedInterpreted(h);
    }

    static long runMixedCompiled(int a) { return runMixedCompiledInterpreted(a, a, a, a, a, a, a, a, a) + 1; }

    static void runMixed() {
        for (int i = 0; i < 3 * CALLS; i++) sink = runMixedCompiled(i);
    }

    // Exceptions, thrown and implicit, through frames of each kind.
    static int runThrowCompiledInterpretedCompiled(int[] none, int value) {
        if (value % 3 == 0) throw THROWN;
        return value % 3 == 1 ? none.length : 1 / (value - value);
    }

    static int runThrowCompiledInterpreted(int value) { return runThrowCompiledInterpretedCompiled(null, value) + 1; }
    static int runThrowCompiledCompiledCompiled() { throw THROWN; }
    static synchronized int runThrowCompiledCompiled() { return runThrowCompiledCompiledCompiled() + 1; }

    static int runThrowCompiled(int value) {
        return value % 2 == 0 ? runThrowCompiledInterpreted(value) : runThrowCompiledCompiled();
    }

    static void runThrow() {
        for (int i = 0; i < CALLS / 8; i++) {
            try {
                sink = runThrowCompiled(i);
            } catch (RuntimeException expected) {
                sink = i;
            }
        }
    }

    // Allocation, the collector's barriers, and array stubs.
    static void runHeapCompiledCompiled(int at) { System.arraycopy(OLD, at, OLD, at + 40, at & 31); }

    static void runHeapCompiled(int at) {
        OLD[at] = new long[at & 63];
        runHeapCompiledCompiled(at);
    }

    static void runHeap() {
        for (int i = 0; i < CALLS; i++) runHeapCompiled(i * 7919 & 0x7FFF);
    }

    // Locks, native methods and the interpreter's own intrinsics.
    static synchronized double runNativeInterpreted(int value) {
        return Math.sin(value) + Math.sqrt(value) + Runtime.getRuntime().hashCode() + System.nanoTime();
    }

    static double runNativeCompiled(int value) {
        synchronized (LOCK) {
            return Math.log(value) + new Object().hashCode() + (Thread.holdsLock(LOCK) ? 1 : 0);
        }
    }

    static void runNative() {
        for (int i = 0; i < CALLS / 2; i++) sink = (long) (runNativeInterpreted(i) + runNativeCompiled(i));
    }

    static int runHandleInterpreted(int value) { return value + 1; }
    static int runHandleCompiled(int value) { return value + 2; }

    static void runHandle(MethodHandle other) throws Throwable {
        for (int i = 0; i < 3 * CALLS; i++) sink = (int) (i % 2 == 0 ? handle : other).invokeExact(i);
    }

    // A new target deoptimizes every compiled frame of the recursion.
    static int runDeoptimizeRecursive(int depth, boolean changes) throws Throwable {
        if (depth > 0) return runDeoptimizeRecursive(depth - 1, changes) + (int) ASSUMPTION.invokeExact();
        if (changes) ASSUMED.setTarget(MethodHandles.constant(int.class, (int) sink));
        return 0;
    }

    static void runDeoptimize(int round) throws Throwable {
        for (int i = 0; i < 20; i++) sink = runDeoptimizeRecursive(100, i == 0 && round % 4 == 0);
    }

    static void run(int round, MethodHandle other) throws Throwable {
        runVirtual();
        runInterface(SHAPES);
        runTiny();
        runMixed();
        runThrow();
        runHeap();
        runNative();
        runHandle(other);
        runDeoptimize(round);
    }

    public static void main(String[] args) throws Throwable {
        MethodType type = MethodType.methodType(int.class, int.class);
        handle = MethodHandles.lookup().findStatic(CallGraph.class, "runHandleInterpreted", type);
        MethodHandle other = MethodHandles.lookup().findStatic(CallGraph.class, "runHandleCompiled", type);
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000;
        for (int round = 0; System.nanoTime() < end || round < 20; round++) run(round, other);
    }
}
