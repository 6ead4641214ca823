import java.util.concurrent.locks.LockSupport;

/** Argument: MILLISECONDS. Two threads wake each other in turn. Prints the turns a second, after a warm-up. */
public class PingPong {
  private static volatile Thread holder;

  static void pass(Thread other) {
    holder = other;
    LockSupport.unpark(other);
  }

  static void await() {
    while (holder != Thread.currentThread()) LockSupport.park();
  }

  static long play(Thread other, long nanoseconds) {
    long turns = 0;
    for (long end = System.nanoTime() + nanoseconds; System.nanoTime() < end; turns += 2) {
      pass(other);
      await();
    }
    return turns;
  }

  public static void main(String[] arguments) {
    Thread main = Thread.currentThread();
    Thread other = new Thread(() -> {
      while (true) {
        await();
        pass(main);
      }
    });
    other.setDaemon(true);
    other.start();
    long milliseconds = Long.parseLong(arguments[0]);
    play(other, 500_000_000L);
    System.out.println(play(other, milliseconds * 1_000_000) * 1000 / milliseconds);
  }
}
