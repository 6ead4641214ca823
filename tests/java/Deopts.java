import java.util.ArrayList;
import java.util.List;

/** Makes C2's code for one method wrong twice, and keeps the collector busy. */
public class Deopts {
    static volatile long sink;

    static long step(int phase, long value) {
        if (phase == 1) {
            return value * 3;
        }
        return phase == 2 ? value * 5 : value / (value % 7 + 8);
    }

    public static void main(String[] args) {
        List<Object> kept = new ArrayList<>();
        for (int phase = 0; phase < 3; phase++) {
            for (int i = 0; i < 3_000_000; i++) {
                sink = step(phase, i);
                if (i % 20 == 0) {
                    kept.add(new Object());
                }
            }
            System.gc();
        }
        sink = kept.size();
    }
}
