import java.util.HashMap;
import java.util.Map;

/** From JDK 17 on, C2 labels the loop of churn() with the call that boxes its result. */
public class BoxedLoop {
    static final Map<Integer, Long> results = new HashMap<>();

    static long churn(long state) {
        for (int turn = 0; turn < 1000; turn++) state = (state ^ (state >>> 31)) * 0x2545F4914F6CDD1DL;
        return state;
    }

    static void step(int round) {
        results.put(round & 255, churn(round));
    }

    public static void main(String[] args) {
        for (int round = 0; round < 300_000; round++) step(round);
    }
}
