import java.util.HashMap;
import java.util.Map;

/** The application of the manual's examples. */
public class Main {
    static volatile long sink;

    public static void main(String[] args) {
        Map<String, Integer> numbers = new HashMap<>();
        for (int i = 0; i < 5000; i++) {
            numbers.put("key" + i, i);
        }
        for (int i = 0; i < 600_000; i++) {
            sink += numbers.get("key" + i % 5000);
        }
    }
}
