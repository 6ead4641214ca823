import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.List;

/**
 * Allocates objects of very different sizes in turn, 10 MB a round, and prints each method's bytes as the JVM counted
 * them. The argument is the number of rounds. See Cues for when it starts and ends.
 */
public class Allocations {
    static final class Point {
        long x;
        long y;
    }

    static final class Leak {
        long a, b, c, d, e, f, g, h, i, j, k, l, m, n;
    }

    static final List<Leak> KEPT = new ArrayList<>();
    static volatile Object sink;

    static void small() {
        for (int i = 0; i < 125_000; i++) {
            sink = new Point();
        }
    }

    static void medium() {
        for (int i = 0; i < 2500; i++) {
            sink = new String[250];
        }
    }

    static void large() {
        for (int i = 0; i < 5; i++) {
            sink = new long[37_500];
        }
    }

    static void huge() {
        sink = new byte[2_000_000];
    }

    static void leak() {
        for (int i = 0; i < 1000; i++) {
            KEPT.add(new Leak());
        }
    }

    static long notEscaping(int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            Point point = new Point();
            point.x = i;
            sum += point.x + point.y;
        }
        return sum;
    }

    @SuppressWarnings("deprecation") // JDK 8 has only getId
    public static void main(String[] args) throws Exception {
        String[] names = {"small", "medium", "large", "huge", "leak", "notEscaping"};
        Runnable[] methods = {
            Allocations::small, Allocations::medium, Allocations::large, Allocations::huge, Allocations::leak,
            () -> notEscaping(20_000)
        };
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long id = Thread.currentThread().getId();
        long[] bytes = new long[methods.length];
        Cues.awaitStart();
        for (int round = Integer.parseInt(args[0]); round > 0; round--) {
            for (int i = 0; i < methods.length; i++) {
                long before = threads.getThreadAllocatedBytes(id);
                methods[i].run();
                bytes[i] += threads.getThreadAllocatedBytes(id) - before;
            }
            // A recorder that falls behind gets fewer samples, and so less exact sums.
            Thread.sleep(20);
        }
        System.gc();
        for (int i = 0; i < methods.length; i++) {
            System.out.println("Allocations." + names[i] + " " + bytes[i]);
        }
        Cues.awaitEnd();
    }
}
