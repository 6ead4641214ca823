import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;

/** Usage: H2Orders ORDERS. Inserts, updates and joins in an in-memory H2 database. */
public class H2Orders {
    static final int CUSTOMERS = 2_000;

    static void createTables(Connection database) throws SQLException {
        try (Statement statement = database.createStatement()) {
            statement.execute("create table customers(id int primary key, region varchar, balance bigint)");
            statement.execute("insert into customers select x, 'region ' || mod(x, 20), 0"
                    + " from system_range(1, " + CUSTOMERS + ")");
            statement.execute("create table orders(id int primary key, customer int references customers, amount int)");
        }
    }

    static long largestRegion(Connection database, int fromOrder) throws SQLException {
        try (Statement statement = database.createStatement();
                ResultSet rows = statement.executeQuery("select sum(amount) total, region from orders o"
                        + " join customers c on c.id = customer where o.id >= " + fromOrder
                        + " group by region order by total desc")) {
            return rows.next() ? rows.getLong(1) : 0;
        }
    }

    public static void main(String[] args) throws SQLException {
        int orders = Integer.parseInt(args[0]);
        Random random = new Random(1);
        long checksum = 0;
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:")) {
            createTables(database);
            database.setAutoCommit(false);
            PreparedStatement insert = database.prepareStatement("insert into orders values(?, ?, ?)");
            PreparedStatement charge =
                    database.prepareStatement("update customers set balance = balance + ? where id = ?");
            for (int order = 0; order < orders; order++) {
                int customer = 1 + random.nextInt(CUSTOMERS);
                int amount = random.nextInt(1_000);
                insert.setInt(1, order);
                insert.setInt(2, customer);
                insert.setInt(3, amount);
                insert.executeUpdate();
                charge.setInt(1, amount);
                charge.setInt(2, customer);
                charge.executeUpdate();
                database.commit();
                if (order % 500 == 0) {
                    checksum += largestRegion(database, order - 2_000);
                }
            }
        }
        System.out.println(checksum);
    }
}
