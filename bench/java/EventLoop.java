import java.util.Arrays;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Usage: EventLoop ALLOCATIONS WAITS BURSTS. A hundred frames deep, each burst allocates objects of 256 bytes and parks
 * on a lock, and then rests for 2 ms. It prints the median burst's nanoseconds.
 *
 * <p>The thread holds a permit whenever it parks, so a wait is over at once and the scheduler adds no noise.
 */
public class EventLoop {
    static volatile Object sink;
    static Object blocker;
    static int allocations;
    static int waits;

    static long burst() {
        long start = System.nanoTime();
        for (int i = 0; i < allocations; i++) {
            sink = new byte[240];
        }
        for (int i = 0; i < waits; i++) {
            LockSupport.unpark(Thread.currentThread());
            LockSupport.park(blocker);
        }
        return System.nanoTime() - start;
    }

    static long descend(int depth) {
        return depth == 0 ? burst() : descend(depth - 1);
    }

    static Object blockerOfALock() throws InterruptedException {
        ReentrantLock lock = new ReentrantLock();
        Thread waiter = new Thread(lock::lock);
        lock.lock();
        waiter.start();
        while (LockSupport.getBlocker(waiter) == null) {
            Thread.yield();
        }
        Object found = LockSupport.getBlocker(waiter);
        lock.unlock();
        waiter.join();
        return found;
    }

    public static void main(String[] args) throws InterruptedException {
        blocker = blockerOfALock();
        for (int i = 0; i < 20_000; i++) {
            descend(100);
        }
        allocations = Integer.parseInt(args[0]);
        waits = Integer.parseInt(args[1]);
        long[] times = new long[Integer.parseInt(args[2])];
        for (int i = 0; i < times.length; i++) {
            times[i] = descend(100);
            Thread.sleep(2);
        }
        Arrays.sort(times);
        System.out.println(times[times.length / 2]);
    }
}
