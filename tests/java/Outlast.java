/** Gets Hot compiled, lets the given number of classes come and go, and then goes on as Stages does. */
public class Outlast {
    public static void main(String[] args) throws Exception {
        Thread.currentThread().setName("before");
        Hot.run(10_000);
        Churn.main(args);
        Thread.currentThread().setName("after");
        Stages.main(args);
    }
}
