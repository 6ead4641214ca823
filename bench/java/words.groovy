// Usage: words.groovy ROUNDS. Counts and ranks made-up words through closures and dynamic calls.
class Entry {
    def word
    def count

    def score() { word.size() * count }
}

def random = new Random(1)
def letters = 'a'..'h'
def checksum = 0
args[0].toInteger().times {
    def words = (1..500).collect { (0..random.nextInt(4)).collect { letters[random.nextInt(8)] }.join() }
    def entries = words.countBy { it }.collect { word, count -> new Entry(word: word, count: count) }
    def best = entries.findAll { it.word =~ /[a-d]/ }.sort { -it.score() }.take(10)
    checksum += best.collect { "${it.word}=${it.score()}" }.join(',').size()
}
println checksum
