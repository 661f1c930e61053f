// What clang++ compiles: templates of the standard library, several layers deep.
#include <algorithm>
#include <map>
#include <regex>
#include <string>
#include <vector>

std::map<std::string, std::vector<int>> index_words(const std::string &text)
{
	std::map<std::string, std::vector<int>> places;
	std::regex word("[a-z]+");

	std::for_each(std::sregex_iterator(text.begin(), text.end(), word), std::sregex_iterator(),
		      [&](const std::smatch &match) {
			      places[match.str()].push_back(static_cast<int>(match.position()));
		      });
	return places;
}
