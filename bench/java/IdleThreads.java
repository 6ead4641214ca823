import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;

/** Argument: SECONDS. A pool of 1,000 threads gets 100 small tasks a second. */
public class IdleThreads {
  private static volatile long sink;

  static void serve() {
    long sum = sink;
    for (int i = 0; i < 10_000; i++) sum = sum * 31 + i;
    sink = sum;
  }

  public static void main(String[] arguments) throws InterruptedException {
    ExecutorService pool = Executors.newFixedThreadPool(1000);
    for (int i = 0; i < 1000; i++) pool.execute(IdleThreads::serve);
    for (int left = 100 * Integer.parseInt(arguments[0]); left > 0; left--) {
      pool.execute(IdleThreads::serve);
      Thread.sleep(10);
    }
    System.exit(0);
  }
}
