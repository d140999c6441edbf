#pragma once

#include "model/vocabulary.h"

extern const Vocabulary timely_vocabulary;
