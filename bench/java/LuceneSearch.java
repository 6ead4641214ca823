import java.io.IOException;
import java.util.Random;
import org.apache.lucene.document.Document;
import org.apache.lucene.document.Field;
import org.apache.lucene.document.TextField;
import org.apache.lucene.index.DirectoryReader;
import org.apache.lucene.index.IndexWriter;
import org.apache.lucene.index.IndexWriterConfig;
import org.apache.lucene.search.IndexSearcher;
import org.apache.lucene.search.PhraseQuery;
import org.apache.lucene.store.ByteBuffersDirectory;
import org.apache.lucene.store.Directory;

/** Usage: LuceneSearch DOCUMENTS. Indexes made-up text in memory, then searches it for phrases. */
public class LuceneSearch {
    static final Random random = new Random(1);

    /** A few words are common and most are rare, as in real text. */
    static String word() {
        return Integer.toString((int) Math.exp(10 * random.nextDouble()), 36);
    }

    static void index(Directory directory, int documents) throws IOException {
        try (IndexWriter writer = new IndexWriter(directory, new IndexWriterConfig())) {
            for (int number = 0; number < documents; number++) {
                StringBuilder text = new StringBuilder();
                while (text.length() < 400) {
                    text.append(word()).append(' ');
                }
                Document document = new Document();
                document.add(new TextField("text", text.toString(), Field.Store.YES));
                writer.addDocument(document);
            }
        }
    }

    public static void main(String[] args) throws IOException {
        int documents = Integer.parseInt(args[0]);
        Directory directory = new ByteBuffersDirectory();
        index(directory, documents);
        IndexSearcher searcher = new IndexSearcher(DirectoryReader.open(directory));
        long hits = 0;
        for (int query = 0; query < documents / 20; query++) {
            hits += searcher.search(new PhraseQuery("text", word(), word()), 10).totalHits.value;
        }
        System.out.println(hits);
    }
}
