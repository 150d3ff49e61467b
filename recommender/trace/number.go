package trace

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

const (
	// maxNumber is the most cores or bytes that a recommender takes.
	maxNumber = 1 << 50
	// maxUptime, some 31 years in seconds, is below any recent Unix time.
	maxUptime = 1e9
)

var (
	errNotNumber = errors.New("is not a number; leave the cell empty where nothing was measured")
	errNegative  = errors.New("is negative")
	errTooLarge  = errors.New("is too large")
	errCoreUnit  = errors.New("has an unknown unit; write cores, or millicores like 250m")
	errByteUnit  = errors.New("has an unknown or ambiguous unit; write bytes, or a quantity like 512Mi or 1.5G")
	errMilliByte = errors.New(`is in thousandths of a byte; write "Mi" for mebibytes`)
	errUptime    = errors.New("is not the seconds since the container started, such as 3600")

	groupedDigits = regexp.MustCompile(`^[1-9]\d{0,2}(_\d{3})+$`)
	groupMarks    = strings.NewReplacer(",", "_", ".", "_", " ", "_", "\u00a0", "_", "\u202f", "_", "'", "_", "’", "_")
)

// numberParser reads cores and bytes. A value such as 1,125 has two readings.
// It gets the likelier one, and finish holds that against the rest of the file,
// so that the order of rows cannot matter.
type numberParser struct {
	semicolons bool
	columns    [numberCount]struct{ point, comma markUse }
}

// markUse is the evidence that a column has one decimal mark.
type markUse struct {
	// shown is the values that can be read in no other way, and assumed those
	// that can. Doubtful ones are, besides, about as likely to mean the other.
	shown, assumed, doubtful suspects
}

func (p *numberParser) parse(col column, text string, line int) (float64, error) {
	switch {
	case text == "":
		return missing, nil
	case len(text) > maxValueSize:
		return 0, errors.New("is too long for a number")
	case col == colWholeRun:
		return parseFlag(text)
	}
	number, err := p.parseNumber(col, text, line)
	if col == colUptime && number > maxUptime {
		return 0, errUptime
	}
	return number, err
}

func parseFlag(text string) (float64, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "1":
		return 1, nil
	case "false", "no", "0":
		return 0, nil
	}
	return 0, errors.New("is neither true nor false")
}

func (p *numberParser) parseNumber(col column, text string, line int) (float64, error) {
	if whole, ok := parseWhole(text); ok {
		return whole, nil
	}
	digits, unit := splitUnit(text)
	likely := p.likelyMark(col, digits, unit)
	number, mark, err := parseDigits(digits, likely)
	if err != nil {
		return 0, err
	}
	if mark != 0 {
		use := &p.columns[col].point
		if mark == ',' {
			use = &p.columns[col].comma
		}
		switch {
		case !twoReadings(digits):
			use.shown.add(col, text, line)
		case unit != "" && (mark == '.' || !p.semicolons):
			use.doubtful.add(col, text, line)
			fallthrough
		default:
			use.assumed.add(col, text, line)
		}
	}
	switch number, err = applyUnit(col, number, unit); {
	case number < 0:
		return 0, errNegative
	case number > maxNumber:
		return 0, errTooLarge
	}
	return max(number, 0), err // Minus zero becomes zero.
}

// likelyMark is the decimal mark to assume for digits that have two readings.
// No container uses 1,125 cores, nor 524.288 bytes, and uptimes are whole too.
func (p *numberParser) likelyMark(col column, digits, unit string) byte {
	hasComma, whole := strings.Contains(digits, ","), unit == "" && !col.inCores()
	if hasComma && !whole || !hasComma && whole && p.semicolons {
		return ','
	}
	return '.'
}

func (p *numberParser) finish() error {
	const cause = "is ambiguous: its mark may be a decimal mark or part thousands; write it like 1125 or 1.1250"
	commaShown, pointShown := false, false
	for _, marks := range p.columns {
		commaShown = commaShown || marks.comma.shown.count > 0
		pointShown = pointShown || marks.point.shown.count > 0
	}
	for _, marks := range p.columns {
		switch {
		case marks.point.assumed.count > 0 && marks.comma.shown.count > 0:
			return marks.point.assumed.blame(cause)
		case marks.comma.assumed.count > 0 && marks.point.shown.count > 0:
			return marks.comma.assumed.blame(cause)
		case marks.comma.doubtful.count > 0 && !commaShown:
			return marks.comma.doubtful.blame(cause)
		case marks.point.doubtful.count > 0 && marks.point.shown.count == 0 && (commaShown || p.semicolons && !pointShown):
			return marks.point.doubtful.blame(cause)
		}
	}
	return nil
}

// parseWhole is a short cut for the commonest cell: digits too few to pass maxNumber.
func parseWhole(text string) (number float64, ok bool) {
	whole := int64(0)
	for i := range len(text) {
		if i == 15 || !isDigit(text[i]) {
			return 0, false
		}
		whole = whole*10 + int64(text[i]-'0')
	}
	return float64(whole), true
}

func splitUnit(text string) (digits, unit string) {
	end := len(text)
	for end > 0 && !isDigit(text[end-1]) && text[end-1] != '.' {
		end--
	}
	return text[:end], strings.TrimSpace(text[end:])
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

// twoReadings reports whether digits is like 1,125 or 12.500.
func twoReadings(digits string) bool {
	mark := len(digits) - 4
	if mark < 1 || mark > 3 || digits[0] == '0' || digits[mark] != ',' && digits[mark] != '.' {
		return false
	}
	for i := range len(digits) {
		if i != mark && !isDigit(digits[i]) {
			return false
		}
	}
	return true
}

// parseDigits returns a number and the decimal mark that its spelling implies,
// or 0 for none. The likely mark decides between two readings.
func parseDigits(digits string, likely byte) (number float64, mark byte, err error) {
	last := max(strings.LastIndexByte(digits, ','), strings.LastIndexByte(digits, '.'))
	whole, fraction := digits, ""
	if last >= 0 {
		mark = digits[last]
		if strings.IndexByte(digits, mark) < last || mark != likely && twoReadings(digits) {
			mark = ',' + '.' - mark // This one parts thousands, so the other is the decimal mark.
		} else {
			whole, fraction = digits[:last], digits[last+1:]
		}
	}
	if !plain(whole) {
		if whole = groupMarks.Replace(whole); !groupedDigits.MatchString(whole) {
			return 0, 0, errNotNumber
		}
		digits = strings.ReplaceAll(whole, "_", "") + "." + fraction
	} else if mark == ',' {
		digits = whole + "." + fraction
	}
	number, err = strconv.ParseFloat(digits, 64)
	switch {
	case errors.Is(err, strconv.ErrRange):
		return 0, 0, errTooLarge
	case err != nil || !plain(fraction):
		return 0, 0, errNotNumber
	}
	return number, mark, nil
}

// plain keeps from ParseFloat the spellings that only Go has, such as 0x1p4.
func plain(digits string) bool {
	for i := range len(digits) {
		if b := digits[i]; !isDigit(b) && b != 'e' && b != 'E' && b != '+' && b != '-' {
			return false
		}
	}
	return true
}

func applyUnit(col column, number float64, unit string) (float64, error) {
	switch {
	case unit == "", unit == "s" && col == colUptime:
		return number, nil
	case col == colUptime:
		return 0, errUptime
	case unit == "m" && !col.inCores() && number > 0 && number < 1e6:
		return 0, errMilliByte
	case unit == "m":
		return number / 1e3, nil
	case !col.inCores():
		return toBytes(number, unit)
	case unit == "u":
		return number / 1e6, nil
	case unit == "n":
		return number / 1e9, nil
	}
	return 0, errCoreUnit
}

// toBytes takes Kubernetes' suffixes, and KiB and its like. It refuses MB,
// which people write for both M and Mi.
func toBytes(number float64, unit string) (float64, error) {
	decimal, binary := 1.0, 1.0
	for _, prefix := range [...]string{"K", "M", "G", "T", "P", "E"} {
		decimal, binary = decimal*1000, binary*1024
		switch rest, found := strings.CutPrefix(unit, prefix); {
		case unit == "k", found && rest == "":
			return number * decimal, nil
		case found && (rest == "i" || rest == "iB"):
			return number * binary, nil
		}
	}
	return 0, errByteUnit
}
