// C++ as programs have it: templates, virtual calls, the standard library and exceptions.

#include <algorithm>
#include <ctime>
#include <map>
#include <sstream>
#include <stdexcept>
#include <vector>

static int parse(const std::string &word)
{
	std::istringstream in(word);
	int number;

	if (!(in >> number) || number % 50 == 0)
		throw std::invalid_argument(word);
	return number;
}

int main()
{
	std::map<int, int> seen;

	while (std::clock() < CLOCKS_PER_SEC) {
		std::vector<std::string> words;

		for (int i = 0; i < 2000; i++)
			words.push_back(std::to_string(i * 7919 % 10007));
		std::sort(words.begin(), words.end());
		for (const auto &word : words) {
			try {
				seen[parse(word)]++;
			} catch (const std::invalid_argument &) {
				seen[0]++;
			}
		}
	}
	return seen.empty();
}
