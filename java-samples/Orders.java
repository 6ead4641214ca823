import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;

/**
 * A batch job to try the gate on. Usage: Orders [COUNT]
 *
 * <p>With -Dslow=true, checksum() does a quarter more work, as if a commit had made it slower.
 */
public class Orders {
    static final int CHECKSUM_ROUNDS = Boolean.getBoolean("slow") ? 250 : 200;
    static final Map<String, Long> revenue = new HashMap<>();

    static String write(Random random) {
        StringBuilder line = new StringBuilder("customer").append(random.nextInt(5000));
        for (int item = 0; item < 24; item++) {
            line.append(',').append(random.nextInt(100_000));
        }
        return line.toString();
    }

    static List<Integer> parse(String[] fields) {
        List<Integer> prices = new ArrayList<>();
        for (int i = 1; i < fields.length; i++) {
            prices.add(Integer.parseInt(fields[i]));
        }
        return prices;
    }

    static long price(List<Integer> prices) {
        prices.sort(null);
        long total = 0;
        for (int price : prices.subList(2, prices.size())) {
            total += price;
        }
        return total;
    }

    static long checksum(long value) {
        for (int round = 0; round < CHECKSUM_ROUNDS; round++) {
            value = (value ^ value >>> 31) * 0x7FB5D329728EA185L;
        }
        return value;
    }

    static long handle(Random random) {
        String[] fields = write(random).split(",");
        long total = price(parse(fields));
        revenue.merge(fields[0], total, Long::sum);
        return checksum(total);
    }

    static long run(int count) {
        Random random = new Random(1);
        long sum = 0;
        for (int order = 0; order < count; order++) {
            sum += handle(random);
        }
        return sum;
    }

    public static void main(String[] args) {
        int count = args.length > 0 ? Integer.parseInt(args[0]) : 500_000;
        for (int round = 0; round < 20; round++) {
            run(5_000);
        }
        System.out.println("warm");
        long sum = run(count);
        System.out.println(count + " orders, checksum " + Long.toHexString(sum));
    }
}
