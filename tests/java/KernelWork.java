/** Usage: KernelWork YIELDS. Each of its methods causes one kind of kernel event. */
public class KernelWork {
    static volatile byte[] kept;

    static void callKernel(int count) {
        for (int i = 0; i < count; i++) {
            Thread.yield();
        }
    }

    static void touchMemory() {
        kept = new byte[8 << 20];
    }

    static void nap() throws InterruptedException {
        for (int i = 0; i < 20; i++) {
            Thread.sleep(1);
        }
    }

    public static void main(String[] args) throws InterruptedException {
        nap();
        touchMemory();
        System.gc();
        callKernel(Integer.parseInt(args[0]));
    }
}
