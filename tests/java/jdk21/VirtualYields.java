/** Two virtual threads yield in turn for the given milliseconds. Its call graph is in its names, as in CallGraph. */
public class VirtualYields {
    static void runCompiledCompiled() { Thread.yield(); }
    static void runCompiled() { runCompiledCompiled(); }
    static void runInterpretedCompiled(long a, long b, long c, long d, long e, long f, long g, long h) { Thread.yield(); }
    static void runInterpreted() { runInterpretedCompiled(1, 2, 3, 4, 5, 6, 7, 8); }

    static void runRecursive(int depth) {
        if (depth > 0) runRecursive(depth - 1); else Thread.yield();
    }

    static void run(long end) {
        for (int round = 0; System.nanoTime() < end || round < 20_000; round++) {
            runCompiled();
            if (round % 4 == 0) runInterpreted();
            if (round % 64 == 0) runRecursive(120);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        long end = System.nanoTime() + Long.parseLong(args[0]) * 1_000_000;
        Thread first = Thread.startVirtualThread(() -> run(end));
        Thread.startVirtualThread(() -> run(end)).join();
        first.join();
    }
}
