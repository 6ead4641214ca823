import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;

/**
 * An HTTP service on loopback to try the gate on. Usage: Shop PORT
 *
 * <p>With -Dslow=true, tag() does a quarter more work, as if a commit had made it slower.
 */
public class Shop {
    static final int TAG_ROUNDS = Boolean.getBoolean("slow") ? 5 : 4;
    static final String[] WORDS = {"red", "oak", "lamp", "<new>", "chair", "steel", "R&D", "desk", "small", "shelf"};
    static final List<String> products = new ArrayList<>();
    static final Random random = new Random(1);

    static List<String> search(String word) {
        List<String> found = new ArrayList<>();
        for (String product : products) {
            if (product.contains(word)) {
                found.add(product);
            }
        }
        found.sort(null);
        return found;
    }

    static byte[] render(List<String> found) {
        StringBuilder page = new StringBuilder("<ul>");
        for (String product : found.subList(0, 56)) {
            page.append("<li>").append(product.replace("&", "&amp;").replace("<", "&lt;")).append("</li>");
        }
        return page.append("</ul>").toString().getBytes(StandardCharsets.UTF_8);
    }

    static long tag(byte[] page) {
        long hash = 0;
        for (int round = 0; round < TAG_ROUNDS; round++) {
            for (byte part : page) {
                hash = (hash ^ part) * 0x100000001B3L;
            }
        }
        return hash;
    }

    static void handle(HttpExchange exchange) throws IOException {
        byte[] page = render(search(WORDS[random.nextInt(WORDS.length)]));
        exchange.getResponseHeaders().set("ETag", Long.toHexString(tag(page)));
        exchange.sendResponseHeaders(200, page.length);
        try (OutputStream body = exchange.getResponseBody()) {
            body.write(page);
        }
    }

    public static void main(String[] args) throws IOException {
        for (int i = 0; i < 1000; i++) {
            products.add(WORDS[random.nextInt(10)] + " " + WORDS[random.nextInt(10)] + " no. " + random.nextInt(9999));
        }
        System.setProperty("sun.net.httpserver.nodelay", "true");
        InetSocketAddress address = new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(args[0]));
        HttpServer server = HttpServer.create(address, 0);
        server.createContext("/", Shop::handle);
        server.start();
    }
}
