import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.function.LongUnaryOperator;

/**
 * Spins under a lambda, a proxy and a reflective call. With an argument it first generates others of each kind, so that
 * the same code gets other numbers in its generated names.
 */
public final class Generated {
  public static long spin(long rounds) {
    long state = rounds;
    for (long i = 0; i < rounds; i++) state = state * 6364136223846793005L + (state >>> 29);
    return state;
  }

  public static long other(long value) {
    return value;
  }

  public static void main(String[] arguments) throws Exception {
    ClassLoader loader = Generated.class.getClassLoader();
    if (arguments.length > 0) {
      Method other = Generated.class.getMethod("other", long.class);
      for (int i = 0; i < 50; i++) other.invoke(null, 1L);
      Proxy.newProxyInstance(loader, new Class<?>[] {Runnable.class}, (self, method, values) -> null);
    }
    Method spin = Generated.class.getMethod("spin", long.class);
    LongUnaryOperator proxy = (LongUnaryOperator) Proxy.newProxyInstance(
        loader, new Class<?>[] {LongUnaryOperator.class}, (self, method, values) -> spin.invoke(null, values));
    long sum = 0;
    for (int i = 0; i < 200; i++) sum += proxy.applyAsLong(500_000);
    System.out.println(sum);
  }
}
