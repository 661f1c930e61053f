/* libelf's messages stay in English, which keeps the C library's gettext out of the binary. */
#define dgettext(domain, text) (text)
