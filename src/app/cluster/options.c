#include "app/option_values.h"

/* clang-format off */
const OptionGroup cluster_options = {"A cluster", (const Option[]){
    {"cluster", "FILE", FOR_SIZE, "the hosts, with their prices", option_input, AT(cluster.path),
     SIZE_RUN},
    {0}}};
/* clang-format on */
