import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.LockSupport;
import java.util.concurrent.locks.ReentrantLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;

/**
 * Threads queue for three locks while others are merely idle, and it prints each method's waiting by the clock. The
 * arguments are the milliseconds to run and the microseconds that a lock is held. See Cues for when it starts and ends.
 */
public class Contention {
    static final class Account {}

    static final Account ACCOUNT = new Account();
    static final Lock FAIR = new ReentrantLock(true);
    static final Lock WRITE = new ReentrantReadWriteLock(true).writeLock();
    static final AtomicLong[] WAITED = {new AtomicLong(), new AtomicLong(), new AtomicLong()};
    static long holdNanos;
    static volatile boolean isOver;

    static void hold(long askedAt, int method) {
        WAITED[method].addAndGet(System.nanoTime() - askedAt);
        LockSupport.parkNanos(holdNanos);
    }

    static void monitor() {
        long askedAt = System.nanoTime();
        synchronized (ACCOUNT) {
            hold(askedAt, 0);
        }
    }

    static void take(Lock lock, int method) {
        long askedAt = System.nanoTime();
        lock.lock();
        hold(askedAt, method);
        lock.unlock();
    }

    static void reentrant() {
        take(FAIR, 1);
    }

    static void write() {
        take(WRITE, 2);
    }

    static void idle() {
        try {
            new LinkedBlockingQueue<Object>().poll(10, TimeUnit.MILLISECONDS);
            new CountDownLatch(1).await(10, TimeUnit.MILLISECONDS);
            Object own = new Object();
            synchronized (own) {
                own.wait(10);
            }
        } catch (InterruptedException interrupted) {
            throw new IllegalStateException(interrupted);
        }
    }

    public static void main(String[] args) throws Exception {
        holdNanos = 1000 * Long.parseLong(args[1]);
        String[] names = {"monitor", "reentrant", "write"};
        Runnable[] methods = {Contention::monitor, Contention::reentrant, Contention::write, Contention::idle};
        int[] threadCounts = {6, 4, 3, 2};
        Cues.awaitStart();
        List<Thread> threads = new ArrayList<>();
        for (int i = 0; i < methods.length; i++) {
            Runnable method = methods[i];
            for (int count = 0; count < threadCounts[i]; count++) {
                threads.add(new Thread(() -> {
                    while (!isOver) {
                        method.run();
                    }
                }));
            }
        }
        threads.forEach(Thread::start);
        Thread.sleep(Long.parseLong(args[0]));
        isOver = true;
        for (Thread thread : threads) {
            thread.join();
        }
        for (int i = 0; i < names.length; i++) {
            System.out.println("Contention." + names[i] + " " + WAITED[i]);
        }
        Cues.awaitEnd();
    }
}
