import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import javax.servlet.http.HttpServlet;
import javax.servlet.http.HttpServletRequest;
import javax.servlet.http.HttpServletResponse;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.servlet.ServletContextHandler;
import org.eclipse.jetty.servlet.ServletHolder;

/** Serves a generated page on a free loopback port, prints the port, and stops when standard input ends. */
public class JettyPages extends HttpServlet {
    private static final long serialVersionUID = 1;

    @Override
    protected void doGet(HttpServletRequest request, HttpServletResponse response) throws IOException {
        response.setContentType("text/html;charset=utf-8");
        PrintWriter page = response.getWriter();
        for (int row = 0; row < 20; row++) {
            page.printf("<tr><td>%d<td>%s%n", row, request.getRequestURI());
        }
    }

    public static void main(String[] args) throws Exception {
        Server server = new Server(new InetSocketAddress("127.0.0.1", 0));
        ServletContextHandler context = new ServletContextHandler();
        context.addServlet(new ServletHolder(new JettyPages()), "/*");
        server.setHandler(context);
        server.start();
        System.out.println(server.getURI().getPort());
        System.in.read();
        server.stop();
    }
}
