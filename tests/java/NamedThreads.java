/** Works on a thread with a long name, which then takes another. */
public class NamedThreads {
    public static void main(String[] args) throws InterruptedException {
        Thread thread = new Thread(() -> {
            Hot.run(8000);
            Thread.currentThread().setName("renamed: grüße-\uD835\uDC9C-past-fifteen-bytes");
            Hot.run(8000);
        }, "a-name-longer-than-the-kernel-keeps");
        thread.start();
        thread.join();
    }
}
