import static org.junit.Assert.assertEquals;

import org.junit.Test;

public class OrdersTest {
    @Test
    public void theSameOrdersGiveTheSameChecksum() {
        assertEquals(Orders.run(200_000), Orders.run(200_000));
    }
}
