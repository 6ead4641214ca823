import java.io.File;

/** Creates the file "ready", and asks for a collection every 200 ms until there is a file "stop". Prints how many. */
public class Collects {
  public static void main(String[] arguments) throws Exception {
    new File("ready").createNewFile();
    int count = 0;
    for (; !new File("stop").exists(); count++) {
      System.gc();
      Thread.sleep(200);
    }
    System.out.println(count);
  }
}
