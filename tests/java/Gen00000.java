import java.util.function.LongUnaryOperator;

/** The template of Churn's classes. */
public class Gen00000 implements LongUnaryOperator {
    @Override
    public long applyAsLong(long rounds) {
        long value = rounds;
        for (long i = 0; i < rounds; i++) {
            value = value * 6364136223846793005L + (value >>> 33);
        }
        return value;
    }
}
