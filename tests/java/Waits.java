import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.LockSupport;

/**
 * Arguments: SECONDS MILLISECONDS. The thread "mixed" spends about that many milliseconds at a time in each of five
 * ways, and then prints each method's nanoseconds by the clock. "forever" waits all along, and so does an idle pool.
 */
public class Waits {
  private static final String[] METHODS = {"compute", "nap", "park", "enter", "receive"};
  private static final Object MONITOR = new Object();
  private static final Semaphore WANTED = new Semaphore(0);
  private static volatile int holdMillis;
  private static volatile boolean isHeld;
  private static long sink;

  static void compute(int millis) {
    for (long end = System.nanoTime() + millis * 1_000_000L; System.nanoTime() < end; ) {
      for (int i = 0; i < 1000; i++) sink = sink * 31 + i;
    }
  }

  static void nap(int millis) throws InterruptedException {
    Thread.sleep(millis);
  }

  static void park(int millis) {
    LockSupport.parkNanos(millis * 1_000_000L);
  }

  static void enter() {
    synchronized (MONITOR) {
      isHeld = false;
    }
  }

  static void receive(Socket silent, int millis) throws IOException {
    silent.setSoTimeout(millis);
    try {
      sink += silent.getInputStream().read(new byte[16]);
    } catch (SocketTimeoutException expected) {
      sink++;
    }
  }

  static void hold() throws InterruptedException {
    while (true) {
      WANTED.acquire();
      synchronized (MONITOR) {
        isHeld = true;
        Thread.sleep(holdMillis);
      }
    }
  }

  static void mix(double seconds, int usualMillis) throws Exception {
    long[] spent = new long[METHODS.length];
    Random random = new Random(1);
    try (ServerSocket server = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
        Socket silent = new Socket(server.getInetAddress(), server.getLocalPort())) {
      System.out.println("ready");
      for (long end = System.nanoTime() + (long) (seconds * 1e9); System.nanoTime() < end; ) {
        for (int way = 0; way < METHODS.length; way++) {
          int millis = 1 + random.nextInt(usualMillis * (way + 2) / 2);
          if (way == 3) {
            holdMillis = millis;
            for (WANTED.release(); !isHeld; ) Thread.yield();
          }
          long start = System.nanoTime();
          if (way == 0) compute(millis);
          if (way == 1) nap(millis);
          if (way == 2) park(millis);
          if (way == 3) enter();
          if (way == 4) receive(silent, millis);
          spent[way] += System.nanoTime() - start;
        }
      }
    }
    for (int way = 0; way < METHODS.length; way++) System.out.println(METHODS[way] + " " + spent[way]);
    System.out.println("total " + Arrays.stream(spent).sum());
  }

  static void forever() throws InterruptedException {
    Object never = new Object();
    synchronized (never) {
      never.wait();
    }
  }

  interface Work {
    void run() throws Exception;
  }

  static Thread start(String name, Work work) {
    Runnable checked = () -> {
      try {
        work.run();
      } catch (Exception e) {
        throw new IllegalStateException(e);
      }
    };
    Thread thread = new Thread(checked, name);
    thread.start();
    return thread;
  }

  public static void main(String[] arguments) throws Exception {
    Executors.newFixedThreadPool(1).submit(() -> sink++).get();
    start("forever", Waits::forever);
    start("holder", Waits::hold);
    start("mixed", () -> mix(Double.parseDouble(arguments[0]), Integer.parseInt(arguments[1]))).join();
    System.exit(0);
  }
}
