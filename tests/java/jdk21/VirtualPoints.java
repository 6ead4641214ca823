import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** KnownPoints for virtual threads, whose traces are followed by their carrier's. The argument counts warm-up calls. */
public class VirtualPoints {
    static void descendCompiled(int depth, boolean yields) {
        if (depth > 0) {
            descendCompiled(depth - 1, yields);
            return;
        }
        if (yields) Thread.yield();
        KnownPoints.outer();
    }

    static void visit(String point, int calls, boolean yields) throws InterruptedException {
        KnownPoints.prepareInterpreted(() -> descendCompiled(1, yields), calls);
        Thread thread = Thread.startVirtualThread(() -> descendCompiled(150, yields));
        KnownPoints.awaitArrival();
        String carrierName = thread.toString().substring(thread.toString().indexOf('@') + 1);
        Thread carrier = Thread.getAllStackTraces().keySet().stream()
                .filter(candidate -> candidate.getName().equals(carrierName)).findAny().orElseThrow();
        List<StackTraceElement> trace = new ArrayList<>(Arrays.asList(thread.getStackTrace()));
        trace.addAll(Arrays.asList(carrier.getStackTrace()));
        KnownPoints.observe(point, carrier, trace);
        KnownPoints.mask = 0;
        thread.join();
    }

    public static void main(String[] args) throws InterruptedException {
        visit("mounted", Integer.parseInt(args[0]), false);
        visit("thawed", Integer.parseInt(args[0]), true);
    }
}
