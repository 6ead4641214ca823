import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Random;

/** Queries an in-memory H2 database. With -Dslow=true, lookUp() makes a quarter more queries. */
public class Ledger {
    static final int LOOK_UPS = Boolean.getBoolean("slow") ? 10 : 8;
    static final int ACCOUNTS = 5_000;
    static final int STATEMENTS = 20_000;
    static final Random random = new Random(1);
    static PreparedStatement balance;
    static PreparedStatement largest;
    static PreparedStatement byBranch;

    static long query(PreparedStatement statement, int from, int to) throws SQLException {
        statement.setInt(1, from);
        statement.setInt(2, to);
        try (ResultSet rows = statement.executeQuery()) {
            return rows.next() ? rows.getLong(1) : 0;
        }
    }

    static long lookUp() throws SQLException {
        long sum = 0;
        for (int i = 0; i < LOOK_UPS; i++) {
            int account = random.nextInt(ACCOUNTS);
            sum += query(balance, account, account);
        }
        return sum;
    }

    static long summarize(int first) throws SQLException {
        return query(byBranch, first, first + 300);
    }

    static long rank(int first) throws SQLException {
        return query(largest, first, first + 200);
    }

    static long handle() throws SQLException {
        int first = random.nextInt(ACCOUNTS - 300);
        return lookUp() + summarize(first) + rank(first);
    }

    static long run(int count) throws SQLException {
        long sum = 0;
        for (int i = 0; i < count; i++) {
            sum += handle();
        }
        return sum;
    }

    public static void main(String[] args) throws SQLException {
        try (Connection database = DriverManager.getConnection("jdbc:h2:mem:");
                Statement statement = database.createStatement()) {
            statement.execute("create table accounts(id int primary key, branch int, balance bigint) as"
                    + " select x, mod(x, 12), mod(x * 7919, 10007) from system_range(0, " + ACCOUNTS + ")");
            String range = " from accounts where id between ? and ?";
            balance = database.prepareStatement("select balance" + range);
            largest = database.prepareStatement("select balance" + range + " order by balance desc");
            byBranch = database.prepareStatement("select sum(balance)" + range + " group by branch");
            run(STATEMENTS / 2);
            System.out.println("warm");
            System.out.println(STATEMENTS + " statements, checksum " + run(STATEMENTS));
        }
    }
}
