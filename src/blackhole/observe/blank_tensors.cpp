#include "blackhole/observe/blank_tensors.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "sunfleck_device/l1_map.h"

namespace sunfleck::blackhole {

uint32_t BlankTensors::Tensor::written_of(uint64_t page) const {
    const auto [parts, reach] = pages[page];
    const uint32_t holes = std::bit_width(parts) - std::popcount(parts);
    return reach - holes * part_bytes();
}

void BlankTensors::add(unsigned card, const Region& region, bool is_sharded) {
    // Those that lay here have been freed.
    auto first = tensors_.lower_bound({card, region.address});
    if (first != tensors_.begin() && std::prev(first)->first.first == card &&
        std::prev(first)->second.region.end() > region.address) {
        --first;
    }
    tensors_.erase(first, tensors_.lower_bound({card, region.end()}));
    tensors_[{card, region.address}] = {region, is_sharded, {}};
    lowest_in_l1_ = is_sharded ? std::min(lowest_in_l1_, region.address) : lowest_in_l1_;
}

template <class Visit>
void BlankTensors::for_each_page(unsigned card, unsigned bank, uint32_t address, uint32_t bytes,
                                 Visit visit) {
    auto found = tensors_.upper_bound({card, address});
    if (found == tensors_.begin() || (--found)->first.first != card) {
        return;
    }
    Tensor& tensor = found->second;
    const Region& region = tensor.region;
    const uint64_t end = std::min<uint64_t>(uint64_t{address} + bytes, region.end());
    for (uint64_t round = (address - region.address) / region.page_stride,
                  start = region.address + round * region.page_stride;
         start < end; ++round, start += region.page_stride) {
        const uint64_t page = tensor.is_sharded ? bank : round * device::kDramBanks + bank;
        if (page < region.pages &&
            visit(tensor, page, start, std::min<uint64_t>(end - start, region.page_stride))) {
            return;
        }
    }
}

void BlankTensors::note_write(unsigned card, unsigned bank, uint32_t address, uint32_t bytes) {
    for_each_page(card, bank, address, bytes,
                  [&](Tensor& tensor, uint64_t number, uint32_t start, uint32_t reach) {
                      tensor.pages.resize(std::max<size_t>(tensor.pages.size(), number + 1));
                      Page& page = tensor.pages[number];
                      const uint32_t first =
                          (std::max(address, start) - start) / tensor.part_bytes();
                      const uint32_t last = (reach - 1) / tensor.part_bytes();
                      page.parts |= (uint64_t{2} << last) - (uint64_t{1} << first);
                      page.reach = std::max(page.reach, reach);
                      return false;
                  });
}

void BlankTensors::note_write(const HostPages& pages) {
    const auto found = tensors_.find(pages.tensor);
    if (found == tensors_.end()) {
        return;
    }
    Tensor& tensor = found->second;
    if (pages.count == tensor.region.pages) {
        tensors_.erase(found);
        return;
    }
    tensor.pages.resize(std::max<size_t>(tensor.pages.size(), pages.first + pages.count));
    std::fill_n(tensor.pages.begin() + pages.first, pages.count,
                Page{~uint64_t{0}, tensor.region.page_stride});
}

std::optional<std::pair<uint32_t, uint32_t>> BlankTensors::junk_in(unsigned card, unsigned bank,
                                                                   uint32_t address,
                                                                   uint32_t bytes) {
    std::optional<std::pair<uint32_t, uint32_t>> junk;
    for_each_page(card, bank, address, bytes,
                  [&](const Tensor& tensor, uint64_t page, uint32_t start, uint32_t reach) {
                      if (const uint32_t first = std::max(address, start + tensor.reach_of(page));
                          first < start + reach) {
                          junk = {first, start + reach - first};
                      }
                      return junk.has_value();
                  });
    return junk;
}

std::string BlankTensors::describe_junk(const HostPages& pages) const {
    constexpr size_t kMostNamed = 6;
    const auto found = tensors_.find(pages.tensor);
    if (found == tensors_.end()) {
        return "";
    }
    const Tensor& tensor = found->second;
    const uint64_t end = pages.first + pages.count;
    std::vector<std::string> runs;
    // A ragged share leaves one page short, and a wrong size most of them, by the same amount.
    std::map<uint32_t, uint64_t> short_pages;
    uint64_t blank = 0;
    for (uint64_t page = pages.first; page < end; ++page) {
        if (tensor.reach_of(page) == 0) {
            const uint64_t first = page;
            while (page + 1 < end && tensor.reach_of(page + 1) == 0) {
                ++page;
            }
            blank += page + 1 - first;
            if (runs.size() <= kMostNamed) {
                runs.push_back(runs.size() == kMostNamed ? "..."
                               : page == first           ? fmt::to_string(page)
                                                         : fmt::format("{}-{}", first, page));
            }
        } else if (const uint32_t written = tensor.written_of(page);
                   falls_short(written, pages.page_bytes) && !pages.is_padded) {
            ++short_pages[pages.page_bytes - written];
        }
    }
    std::string short_page;
    for (const auto& [missing, count] : short_pages) {
        if (count > pages.count / 2) {
            short_page = fmt::format("{} of the {} bytes were never written, in {} of its {} pages",
                                     missing, pages.page_bytes, count, tensor.region.pages);
        }
    }
    return blank == 0 ? short_page
                      : fmt::format("{} {} of its {} {} never written",
                                    blank == 1 ? "page" : "pages", fmt::join(runs, ", "),
                                    tensor.region.pages, blank == 1 ? "was" : "were");
}

}  // namespace sunfleck::blackhole
